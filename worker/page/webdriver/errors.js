// Uncaught errors for WebDriver, whose log has no stacks for rejections and mixes errors with the browser's own remarks.
import { listen } from "../dom.js";
import { describeThrown, soon, tell, uncaught } from "../tell.js";

// A frame of another origin is not the app.
if (window === top || frameElement) {
  uncaught.areHeard = false;
  listen("unhandledrejection", (event) => {
    const thrown = describeThrown(event.reason);
    tell("thrown", thrown);
    soon(() => event.defaultPrevented && tell("handled", thrown));
  });
  listen("rejectionhandled", (event) => tell("handled", describeThrown(event.reason)));
}
