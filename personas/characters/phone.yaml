# Try it: throng demo --persona phone
name: Mei Tanaka
title: Commuter with a phone
technical_comfort: moderate
device: phone
network: slow
context: |
  Mei shops on the train, with one thumb and one bar of signal.
voice: |
  Good-humoured and brief. "If it does not fit on my screen, it is not there."
goals:
  - Keep something for later

scenarios:
  - name: Fill the cart
    description: Add the "Potted Fern" to the cart
    success: The fern is in the cart
    check:
      request: POST /api/cart*
  - name: Start a list
    description: In the account, create a wish list named "Balcony"
    success: The list shows among the wish lists
    check:
      url: /account/lists
      text: Balcony

evaluation_criteria:
  - name: Shopping by touch
    weight: critical
    question: Could I do it all with my thumb?
    scenarios: [Fill the cart, Start a list]
  - name: Small screen
    weight: high
    question: Does the text fit?
    checks: layout
  - name: Slow network
    weight: medium
    question: Did everything load in the end?
    checks: no-bugs

critical_bug_protocol:
  stop_on: page_fails_to_render, data_not_loading
