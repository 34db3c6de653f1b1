/**
 * @param {HTMLElement} _board
 * @param {Controls} _controls
 */
function describePaint(_board, _controls) {
  return {};
}
