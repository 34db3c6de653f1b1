// Stands in for WebMCP in a browser that has none. A run through it is labelled so, and is never signed.
(() => {
  const tools = new Map();
  const registerTool = (tool, options) => {
    tools.set(tool.name, tool);
    options?.signal?.addEventListener("abort", () => tools.delete(tool.name));
  };
  Object.defineProperty(document, "modelContext", { value: { registerTool } });
  globalThis.arenaAuditShim = {
    list: () =>
      [...tools.values()].map(({ name, description, inputSchema, annotations }) => ({
        name,
        description,
        inputSchema,
        annotations: { readOnly: Boolean(annotations?.readOnlyHint) },
      })),
    async call(name, input) {
      try {
        return { status: "Completed", output: await tools.get(name).execute(input, {}) };
      } catch (error) {
        return { status: "Error", errorText: String(error) };
      }
    },
  };
})();
