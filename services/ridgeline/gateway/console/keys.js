// Single keys as shortcuts.

/** Run the job of each key that is pressed outside a field or a dialog, until `signal`. */
export function onKeys(jobs, signal) {
  function pressed(event) {
    const typing = event.target.matches("select, input:not([type=checkbox])");
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const job = jobs[event.key.toUpperCase()];
    if (!job || typing || modified || event.repeat || document.querySelector("dialog[open]"))
      return;
    event.preventDefault(); // or the letter would be typed into the dialog that it opens
    job();
  }
  addEventListener("keydown", pressed, { signal });
}
