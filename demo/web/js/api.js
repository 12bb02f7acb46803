// Calls to the JSON API.

const TROUBLE = "Sorry, that did not work. Please try again.";

/** An expected failure, with a message meant for the visitor. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {string} [field] The name of the field at fault.
   */
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

/**
 * Resolves to the reply's body. Every failure but an abort through `signal` is a {@link Refusal}.
 * @param {string} method
 * @param {string} path
 * @param {Values} [values]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function api(method, path, values, signal) {
  let response, body;
  try {
    const headers = values && { "content-type": "application/json" };
    response = await fetch(`/api${path}`, { method, headers, body: JSON.stringify(values), signal });
    body = await response.json();
  } catch (error) {
    throw signal?.aborted ? error : new Refusal(TROUBLE);
  }
  if (response.ok) return body;
  throw response.status < 500 ? new Refusal(body.error, body.field) : new Refusal(TROUBLE);
}
