// The API key. It is kept for this tab only, and travels only in the Authorization header.

const STORED_AS = "pukeko-key";

let prompt = async () => false;

export const currentKey = () => sessionStorage.getItem(STORED_AS);

export const storeKey = (key) => sessionStorage.setItem(STORED_AS, key);

/** Whether the user gave a key. */
export const askForKey = () => prompt();

export function setKeyPrompt(ask) {
  prompt = ask;
}
