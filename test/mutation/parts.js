// A mutant that survives costs a run of every test that reaches it. So each part of the source is
// tried against only the tests that are about it, and those that run it in their own process.
const RANKING = ['domain/{questions,memory,ranking,pins,trust}/*', 'domain/{digits,hash}.ts'];

module.exports = {
  rules: {
    mutate: [
      'domain/**/*.ts',
      '!domain/{importing,upkeep}/*',
      ...RANKING.map((path) => `!${path}`),
    ],
    tests: [
      'domain/*',
      'contract/*',
      'guarantees/limits',
      'ranking/{busy-keys,contract,formulas,result-lists,trust,voices}',
      'src/{composition,input}',
      'upkeep/{failing-questions,move,questions,rebuild-races,policy,removal,verify}',
      'infrastructure/migrations',
    ],
    // These run the built package, or take a second or more for the sake of other parts.
    without:
      /SQLite's files|covers more|live writer|gates follow|old policy|all pages|segments|to-do list|another process|sample is full|retriever|any stored text|cut short|one page|MB heap|cost of a job|300 people|the commands|through CSV/,
  },
  ranking: {
    mutate: RANKING,
    tests: [
      'ranking/{fit,formulas,questions}',
      'ranking/{busy-keys,contract,embeddings,memory,options,pins,rules,trust,voices}',
    ],
    without:
      /with bold trust|half a million|another process|sample is full|retriever$|clicks are|300 people|the command|goes with its query|says why/,
  },
  upkeep: {
    mutate: ['domain/{importing,upkeep}/*'],
    tests: ['upkeep/*', 'ranking/trust', 'infrastructure/migrations'],
    without:
      /to-do list|by a kill|another process|sample is full|retriever|any stored text|through CSV|gates follow/,
  },
  units: {
    mutate: [
      'infrastructure/access/*',
      'infrastructure/sql/{session,transactions,mutex,turn-queue}.ts',
      'infrastructure/engines/{sqlite,postgres}/driver.ts',
      'infrastructure/engines/postgres/{connection,lease,pipeline}.ts',
    ],
    tests: [
      'infrastructure/{session,line,access,host,host-transactions,neighbours,pool,sqlite,outages,postgres,turns}',
      'src/composition',
      'guarantees/faults',
      'ranking/cache',
    ],
    // These run the built package, or take longer than a test may here.
    without:
      /commands that read|cannot write the folder|rewrites the file|read-only file|name of a file|was down when it opened|stalls|whichever statement|restart/,
  },
};
