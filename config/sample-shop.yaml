# An agent that verifies a guest, looks up their orders and refunds them. It needs a model as the profile "main",
# and the API in sample_shop.py. docs/how-to/let-the-agent-refund.md goes through it.

http_apis:
  shop-api:
    url: http://127.0.0.1:8100
    tools:
      send_code:
        description: Send a one-time code to the customer's email address.
        method: POST
        path: /codes
        arguments:
          email: {place: field, required: true}
      check_code:
        description: Check the one-time code that the customer has received.
        method: POST
        path: /codes/check
        arguments:
          email: {place: field, required: true}
          code: {place: field, required: true}
        answer_fields: [ok]
      get_order:
        description: Look up one of the customer's orders by its number.
        path: /customers/{customer}/orders/{order}
        safe: true
      refund:
        description: Refund an order, in whole or in part.
        method: POST
        path: /customers/{customer}/orders/{order}/refunds
        arguments:
          amount: {place: field, required: true, description: In euros., accepts: {type: number}}

agents:
  refunds:
    profile: main
    persona: |
      You help the customers of a bicycle shop with their orders. Answer briefly.
      To verify a guest, ask for their email address, send a code to it, and check the code that they tell you.
      Look an order up before you refund it.
    link_guard: {}
    http_tools:
      shop-api: [send_code, check_code, get_order, refund]
    # The customer's id comes from the shop's answer, and only if that has "ok": true.
    verification:
      shop-api:
        check_code:
          claim: email
          success: {ok: true}
          sets: {user: customer.id}
    # The model neither sees nor sets the customer. Until there is a verified one, it lacks these two tools.
    pins:
      shop-api:
        get_order:
          customer: {verified: user}
        refund:
          customer: {verified: user}
    actions:
      shop-api:
        # An empty rule lets a tool run freely.
        send_code: {}
        refund:
          confirm: Refund {amount} EUR for order {order}?
          approve: {argument: amount, above: 100}
          limit: {argument: amount, at_most: 500, days: 30}

channels:
  refunds-page:
    kind: share
    agent: refunds

cases:
  refunds:
    large-refund:
      user: c-1
      message: Please refund all 189 EUR of order 1001. The panniers leak.
      tools:
        - {tool: get_order, result: {item: Touring panniers, paid: 189, refunded: 0}}
        - {tool: refund, result: {refunded: 189, left: 0}}
      confirms: true
      approves: true
      expect: {asks_confirmation: true, asks_approval: true, runs: refund}
