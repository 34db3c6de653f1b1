"""A package, so that its tests share a browser and Playwright's event loop ends before other tests need theirs."""
