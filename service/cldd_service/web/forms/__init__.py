"""Forms, drawn from the specs that the API validates. `page.form_page` serves one."""
