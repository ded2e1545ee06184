openapi: 3.0.3
info: {title: Velo Nord orders, version: 2026-01-31}
servers:
  - url: https://{region}.shop.example/api/
    variables: {region: {default: eu}}
security: [{key: []}]
paths:
  /customers/{customer}/orders:
    parameters:
      - $ref: "#/components/parameters/Customer"
    get:
      operationId: listOrders
      summary: List a customer's orders, with prices as ${CURRENCY}.
      parameters:
        - {name: country, in: query, schema: {type: string, enum: [de, no, 44]}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - name: filter
          in: query
          style: deepObject
          schema: {properties: {since: {type: string, default: 2026-01-01}}}
        - {name: Authorization, in: header, schema: {type: string}}
    post:
      summary: Place an order for a Fahrrad in Größe M.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Order"}
  /photos:
    post:
      requestBody: {content: {multipart/form-data: {}}}
  /stock:
    get:
      parameters: [{$ref: "common.yaml#/Page"}]
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
  parameters:
    Customer: {name: customer, in: path, required: true, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
  schemas:
    Order:
      allOf:
        - required: [id, customer]
          properties:
            id: {type: integer, readOnly: true}
            customer: {type: string, nullable: true}
        - properties:
            replaces: {$ref: "#/components/schemas/Order"}
