import { select } from "../../components/fields.js";

const DAY_MILLISECONDS = 86_400_000;
const STRETCHES = [
  ["", "The whole log"],
  ["1", "The last day"],
  ["7", "The last week"],
  ["30", "The last 30 days"],
  ["90", "The last 90 days"],
];

/** A choice of how far back to read the log. `since()` is undefined for all of it. */
export function stretchField(days, onchange) {
  const control = select(STRETCHES, days, onchange);
  const since = () =>
    control.value
      ? new Date(Date.now() - control.value * DAY_MILLISECONDS).toISOString()
      : undefined;
  return { control, since };
}
