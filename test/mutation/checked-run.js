const TEST_MS = 8000;
const CLEANUP_MS = 2000;

const hooks = [];
let firstMutant;

function within(limitMs, step) {
  let timer;
  const overdue = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error('It did not finish.')), limitMs);
  });
  return Promise.race([Promise.resolve().then(step), overdue]).finally(() => clearTimeout(timer));
}

async function run(body) {
  try {
    await within(TEST_MS, body);
  } finally {
    for (const hook of hooks) await within(CLEANUP_MS, hook);
  }
}

/**
 * An earlier mutant may have spoilt the state of a module, and then every later one would seem to be
 * caught. So a test that fails must pass without the mutant, or Stryker is made to start a new process.
 */
async function runChecked(body) {
  const stryker = global.__stryker__ ?? {};
  const mutant = stryker.activeMutant;
  firstMutant ??= mutant;
  try {
    await run(body);
  } catch (error) {
    if (mutant !== firstMutant) {
      stryker.activeMutant = undefined;
      await run(body).catch(() => process.exit(1));
      stryker.activeMutant = mutant;
    }
    throw error;
  }
}

module.exports = { afterEach: (hook) => hooks.push(hook), runChecked };
