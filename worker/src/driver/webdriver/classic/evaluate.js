// The body of an asynchronous WebDriver script. It answers with a value or an error, and with what the page has to tell.
/* global arguments, EXPRESSION, __throng */
const answer = arguments[0];
if (window.__throng) {
  Promise.resolve()
    .then(() => EXPRESSION)
    .then((value) => ({ value }), (error) => ({ failure: String(error) }))
    .then((outcome) => answer({ ...outcome, told: __throng.drain() }));
} else {
  answer({ address: location.href });
}
