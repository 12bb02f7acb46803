# Try it: throng demo --persona keyboard
name: Tomas Brandt
title: Keyboard-only user
technical_comfort: high
uses: keyboard
context: |
  A tremor keeps Tomas from using a mouse. He gets about with Tab, Enter and Space.
voice: |
  Dry and methodical. "Tell me where the focus went."
goals:
  - Shop without a mouse

scenarios:
  - name: Fill the cart
    description: Add the "Harbour Mug" to the cart
    success: The mug is in the cart
    check:
      request: POST /api/cart*

evaluation_criteria:
  - name: Shopping by keyboard
    weight: critical
    question: Could I buy something?
    scenarios: Fill the cart
  - name: Reach
    weight: critical
    question: Could I get to every control, and away from it?
    checks: keyboard
  - name: Focus
    weight: high
    question: Could I always see where I was?
    checks: focus

critical_bug_protocol:
  stop_on: keyboard_trap
  continue_on: invisible_focus
