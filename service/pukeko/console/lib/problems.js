import { inWords } from "./wording.js";

/** A refusal by the server, or its silence. `message` is in the console's words. */
export class ApiError extends Error {
  constructor({ detail, code, status, options }) {
    super(inWords(detail, options));
    Object.assign(this, { code, status });
  }
}

/** Whether the same request may yet succeed. */
export const mayPass = ({ status }) => !(status < 500) || status === 429;
