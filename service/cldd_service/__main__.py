from cldd_service.cli import main

main()
