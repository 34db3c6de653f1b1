// Added to each game here: prints the whole observation, with a button for each of its `options`.
function render(observation) {
  const buttons = observation.options.map((action) => `<button data-action="${action}">${action}</button>`);
  return { html: `<pre>${JSON.stringify(observation)}</pre>${buttons.join("")}`, css: "" };
}
