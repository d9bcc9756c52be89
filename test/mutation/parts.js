// A mutant that survives costs a run of every test that reaches it. So each part of the source is
// tried against only the tests that are about it, and those that run it in their own process.
module.exports = {
  rules: {
    mutate: ['domain/**/*.ts', '!domain/{importing,upkeep}/*'],
    tests: [
      'domain/*',
      'contract/*',
      'ranking/{busy-keys,cache,contract,questions,rules,voices}',
      'src/{composition,input}',
      'upkeep/{questions,rebuild-races,policy,removal,verify}',
      'infrastructure/migrations',
    ],
    // These take a second or more, for the sake of upkeep.
    without: /SQLite's files|covers more|live writer|gates follow|old policy|all pages|segments/,
  },
  upkeep: {
    mutate: ['domain/{importing,upkeep}/*'],
    tests: ['upkeep/*', 'infrastructure/migrations'],
  },
  units: {
    mutate: [
      'infrastructure/access/*',
      'infrastructure/sql/{session,transactions,mutex}.ts',
      'infrastructure/engines/{sqlite,postgres}/driver.ts',
      'infrastructure/engines/postgres/{connection,lease,pipeline}.ts',
    ],
    tests: [
      'infrastructure/{session,line,access,host,host-transactions,neighbours,pool,sqlite,outages,postgres}',
      'src/composition',
      'guarantees/faults',
    ],
    // These run the built package, or take longer than a test may here.
    without:
      /commands that read|cannot write the folder|rewrites the file|read-only file|name of a file|stalls|whichever statement|restart/,
  },
};
