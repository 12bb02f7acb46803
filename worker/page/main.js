// What the driver calls. The driver joins these modules into one script that runs before the page's own.
import { aim, elementOf, focus, prepareFill, prepareSelect, selectors } from "./act.js";
import { beginAction, effects, isBusy, settle } from "./activity.js";
import { audit, contrast } from "./audit.js";
import { attribute, cut, isVisible, textByIds, textOf } from "./dom.js";
import { dragAndDrop } from "./drag.js";
import { adopt, expose, scrollBack } from "./drawn.js";
import { endTour, enterTrap, expectKeysIn, isFocusExpected, isOutOfTrap, keyTowards, setOut, suspectTrap, tourStop, trapBarrier } from "./keyboard.js";
import { findMisfits } from "./layout.js";
import { KEYS, addedTo } from "./listeners.js";
import { mask, readable, unmask } from "./mask.js";
import { leaveNoSession, store, stored, wipe } from "./storage.js";
import { survey } from "./survey.js";
import { findAccount, findAnomalies, findCodes, findEchoes, findMessages } from "./symptoms.js";
import { encode } from "./tell.js";
import { findModal, listWidgets, shown } from "./widgets.js";

/** @param {Element} dialog */
function dialogName(dialog) {
  const heading = dialog.querySelector("h1,h2,h3,h4,legend");
  return cut(attribute(dialog, "aria-label") || textByIds(dialog, "aria-labelledby") || (heading ? textOf(heading, 80) : ""), 80);
}

/**
 * Waits for the page to come to rest, and describes it.
 * @param {{ patience: import("./activity.js").Patience | null, markers: string[], symptoms: boolean }} request
 */
async function observe({ patience, markers, symptoms }) {
  const unanswered = patience ? await settle(patience) : [];
  expectKeysIn();
  const found = survey(), modal = findModal(found.dialogs), messages = findMessages(found);
  const own = markers.length ? new RegExp(markers.join("|"), "i") : null;
  const errors = messages.filter((message) => message.is_error).map((message) => message.element);
  const widgets = listWidgets(found.controls, modal, errors, own);
  const headings = found.headings.filter((heading) => !heading.closest("header,nav,#header") && isVisible(heading));
  const isDialog = modal && (!modal.isOverlay || widgets.length < found.controls.length / 2);
  const screen = {
    url: cut(location.href, 4000), title: cut(document.title, 120), heading: headings.length ? textOf(headings[0], 80) : "",
    dialog: isDialog ? dialogName(modal.element) : undefined,
    widgets, messages: messages.map(({ text, is_error }) => ({ text, is_error })), account: findAccount(found), codes: findCodes(found),
    anomalies: symptoms ? findAnomalies(found) : [], echoes: findEchoes(found, own),
    ...effects, busy: isBusy(), is_popup: Boolean(window.opener),
    shortcuts: [window, document, document.body].some((target) => target && addedTo(target) & KEYS),
    scrolls: document.documentElement.scrollHeight - innerHeight - scrollY > 200,
  };
  return encode({ screen, unanswered });
}

const misfits = () => encode(findMisfits(survey(), shown.map(({ face }) => face)));

/** @param {import("./mask.js").Hidden} hidden */
const readText = (hidden) => encode(readable(hidden));

/** @param {string} text */
const shows = (text) => document.body.innerText.toLowerCase().includes(text.toLowerCase());

const keyboard = { setOut, keyTowards, tourStop, suspectTrap, enterTrap, isOutOfTrap, trapBarrier, endTour, isFocusExpected };

export const offered = {
  observe, misfits, shows, audit, contrast, keyboard, beginAction, aim, focus, prepareFill, prepareSelect, elementOf, selectors,
  mask, unmask, readText, stored, store, wipe, leaveNoSession, addedTo, expose, scrollBack, adopt, dragAndDrop,
};
Object.defineProperty(window, "__throng", { value: offered });
