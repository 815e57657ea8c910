FROM python:3.14-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 cldd \
    && install -d -o cldd -m 700 /var/lib/cldd

COPY . /src
# XGBoost loads NVIDIA's library only to train on several GPUs.
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && pip uninstall --yes nvidia-nccl-cu13 \
    && rm -rf /src

USER cldd
WORKDIR /home/cldd
ENV CLDD_HOME=/var/lib/cldd
EXPOSE 8000
ENTRYPOINT ["cldd"]
CMD ["serve", "--host", "0.0.0.0"]
