// Reports nothing. A reporter is the one thing that a flag can add and that may change the settings.
import { fileURLToPath } from 'node:url';

const RUNNER = fileURLToPath(new URL('vitest-runner.mjs', import.meta.url));

export default class {
  /** @param {any} vitest */
  async onInit(vitest) {
    for (const { config } of [vitest, ...vitest.projects]) {
      if (!config.browser?.enabled) config.runner ??= RUNNER;
      config.bail = 0;
      const snapshots = config.snapshotOptions;
      if (snapshots.updateSnapshot === 'all') snapshots.updateSnapshot = 'new';
    }
    if (process.env.APR_NODE_PLAN) (await import('../serve/vitest.cjs')).default.narrow(vitest);
  }
}
