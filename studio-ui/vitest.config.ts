import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    fileParallelism: false,
    projects: [
      { test: { name: "unit", include: ["tests/unit/*.test.ts"], testTimeout: 30_000 } },
      ...["browser", "bench"].map((name) => ({
        test: {
          name,
          include: [`tests/${name}/*.test.ts`],
          testTimeout: 120_000,
          // A station's first start downloads its speech models.
          hookTimeout: 600_000,
          expect: { poll: { timeout: 60_000 } },
        },
      })),
    ],
  },
});
