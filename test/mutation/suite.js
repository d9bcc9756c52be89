require('./jest-globals');
// Loaded ahead, or its constants would seem to be covered by the first test alone.
require('../../src/assemble');

// The tests that run the source in their own process, cheapest first.
require('../domain/gate.test');
require('../domain/question.test');
require('../contract/requests.test');
require('../contract/ranking.test');
require('../contract/ranking-memory.test');
require('../contract/reads.test');
require('../contract/serves.test');
require('../contract/gate.test');
require('../src/composition.test');
require('../src/input.test');
require('../upkeep/rebuild-races.test');
require('../infrastructure/migrations.test');
require('../contract/fairness.test');
require('../upkeep/questions.test');
require('../infrastructure/host.test');
require('../upkeep/transfer.test');
require('../upkeep/policy.test');
require('../upkeep/removal.test');
require('../upkeep/verify.test');
require('../infrastructure/access.test');
require('../src/ranking.test');
require('../infrastructure/neighbours.test');
require('../infrastructure/pool.test');
