const reference = document.getElementById("reference");
// Without a validator address, Swagger UI sends the schema nowhere.
SwaggerUIBundle({ domNode: reference, url: reference.dataset.schema, validatorUrl: null });
