// The API key. It is kept for this tab only, and travels only in the Authorization header.

// Servers under different prefixes of one origin share the storage, but must not share a key.
const STORED_AS = `pukeko-key:${location.pathname}`;

let prompt = async () => false;

export const currentKey = () => sessionStorage.getItem(STORED_AS);

export const storeKey = (key) => sessionStorage.setItem(STORED_AS, key);

/** Whether the user gave a key. */
export const askForKey = () => prompt();

export function setKeyPrompt(ask) {
  prompt = ask;
}
