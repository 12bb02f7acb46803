## Throng's settings for this app. Every key is optional: remove the "# " before the lines that you need.
## ${NAME} in a value is read from the environment, which keeps secrets out of this file.
## In a pattern, * stands for any text and letter case does not count. Quote a value that starts with * or #.

## A username and password are usually enough: Throng finds the sign-in form by itself.
# login:
#   username: tester
#   password: ${APP_PASSWORD}
##  The Base32 seed of the account's one-time codes.
#   totp: ${APP_TOTP_SEED}
##  A persona with a `role` signs in with the accounts of that role.
#   role: customer
##  For several accounts, which agents take in turn, write this instead of the four keys above:
##    accounts:
##      - { username: ann, password: "${ANN_PASSWORD}", role: admin }
##      - { username: bob, password: "${BOB_PASSWORD}" }
##  The sign-in page, if the target does not lead to it.
#   url: /login
##  Other origins that take part in signing in. They receive the credentials and the headers too.
#   origins:
#     - https://id.example.com
##  Steps to follow when Throng cannot work the form out.
#   steps:
#     - open: /login
#     - click: Sign in with email
#     - fill: { field: Email, value: "{username}" }
#     - fill: { field: Password, value: "{password}" }
#     - press: Enter
##  Or start from a session that Playwright saved. The path is relative to this file.
##    storage_state: auth.json

## Sent to the target and the login origins, and nowhere else.
# headers:
#   X-Preview-Token: ${PREVIEW_TOKEN}

## Further pages to start from, such as those that nothing links to.
# start_urls:
#   - /reports

## Where a list under `include` is not empty, agents use only what it matches.
# include:
#   urls:
#     - /*
#   widgets:
#     - "*"

## What agents leave alone. Widgets match by label, name or test id.
# exclude:
#   urls:
#     - /billing/*
#   widgets:
#     - Send invoice*

## What to type into fields whose valid values cannot be guessed. These appear in reports, so no secrets.
# values:
#   Coupon*: WELCOME10

## A request that restores the app's data, made before a campaign and before each bug that is replayed.
# reset:
#   url: /test/reset
#   method: POST

## What must hold on every page, or on those that `url` matches.
# invariants:
#   - name: No fallback page
#     never_text: Something went wrong
#   - name: The cart shows a total
#     url: /cart*
#     always_text: Total
#   - name: Every page has a title
#     script: document.title !== ""

## What screenshots leave out: fields by label or name, and regions by CSS selector.
# mask:
#   fields:
#     - Card number
#   regions:
#     - "#account-balance"

## For an Android app: the answer to its requests for permissions (allow or deny), and how screens are read (fast or dump).
# android:
#   permissions: allow
#   reader: fast

## Agents are spread over environments in which every two of these values meet, and each bug is replayed in all of them.
# environments:
#   browsers: [chromium, firefox]
#   viewports: [desktop, phone]
#   locales: [en-US, en-GB]
#   time_zones: [UTC, Asia/Tokyo]
#   color_schemes: [light, dark]
#   networks: [fast, slow]

## What to ask of the grid that --webdriver names.
# webdriver:
#   capabilities:
#     browserName: chrome
#     browserVersion: "140"
