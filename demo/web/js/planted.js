// The switch between the variants. The server turns it on when it serves the buggy one.

const BUGGY = false;

/**
 * Whether a bug is present. The name ties the call to its entry in `bugs.json`.
 * @type {(name: string) => boolean}
 */
export const planted = () => BUGGY;
