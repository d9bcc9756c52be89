// Mutation testing runs these as one file, cheapest first, so that the source is loaded once for
// each mutant. They are the tests that run the source in their own process.
// Loaded ahead, or its constants would seem to be covered by the first test alone.
require('../../src/assemble');
require('../domain/gate.test');
require('../domain/question.test');
require('../contract/requests.test');
require('../contract/ranking.test');
require('../contract/fairness.test');
require('../contract/reads.test');
require('../contract/serves.test');
require('../contract/gate.test');
require('../src/composition.test');
require('../src/input.test');
require('../infrastructure/migrations.test');
require('../upkeep/questions.test');
require('../infrastructure/neighbours.test');
require('../infrastructure/access.test');
require('../infrastructure/host.test');
require('../upkeep/removal.test');
require('../upkeep/policy.test');
require('../upkeep/rebuild-races.test');
require('../upkeep/transfer.test');
require('../src/ranking.test');
require('../upkeep/verify.test');
