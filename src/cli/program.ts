import { readFileSync } from 'node:fs';
import { Command, Option } from 'commander';
import {
  collect,
  count,
  database,
  dated,
  dryRun,
  editing,
  policy,
  reading,
  scoped,
  selecting,
  summing,
  zone,
} from './flags';
import { printError } from './terminal';

/** A command's code is loaded when it runs, so that `--help` starts fast. */
function lazy<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (...args: never[]) => Promise<void>>>,
  name: Name,
) {
  return async (...args: unknown[]) => (await load())[name](...(args as never[]));
}

export function program(): Command {
  const { version } = JSON.parse(
    readFileSync(require.resolve('foldgate/package.json'), 'utf8'),
  ) as { version: string };
  const root = new Command('foldgate')
    .description('Import, inspect and maintain a foldgate database.')
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: printError })
    .showHelpAfterError('Add --help for the options and an example.')
    .addHelpText('after', '\nExample:\n  foldgate top --db feedback.db --profile shop');

  const command = (
    usage: string,
    description: string,
    example: string,
    db = database().makeOptionMandatory(),
  ) =>
    root
      .command(usage)
      .description(description)
      .addOption(db)
      .option('--schema <name>', 'the PostgreSQL schema that holds the tables')
      .option('--json', 'print JSON')
      .addHelpText('after', `\nExample:\n  foldgate ${example}`);

  command(
    'import <file...>',
    'fold CSV, TSV, JSON or JSON Lines files, also as .gz; "-" is standard input',
    'import clicks.csv --db feedback.db --profile shop \\\n    --column at=timestamp --column targetId=item_id --column signal=click \\\n    --signal 1=implicit_positive --signal 0=skip',
  )
    .option('--requests', 'it is a search log: each row has at, query, shown and used')
    .option(
      '--column <field=column>',
      'read a field from this column or dotted path; "field=" for none',
      collect,
    )
    .option(
      '--signal <value=signal>',
      'map a value, a range such as ">=4" or "*" to a signal, to "signal:weight" or to "skip"; a signal alone is for every row',
      collect,
    )
    .option('--where <name=value>', 'keep only the rows with this value', collect)
    .option('--rows <path>', 'the list of rows inside a JSON object')
    .option('--no-header', 'the first line is data, and the columns are numbered from 1')
    .option(
      '--delimiter <text>',
      'what separates the cells (default: a comma, semicolon, tab or bar)',
    )
    .option('--list-separator <text>', 'what separates several ids in one cell; "" for none')
    .option('--profile <id>', 'the profile of every row')
    .option('--namespace <id>', 'the namespace of every row')
    .option('--actor <id>', 'the actor of every row, such as the rater whose column this is')
    .addOption(zone())
    .option('--time-format <format>', 'how times are written, such as "dd/MM/yyyy HH:mm"')
    .addOption(
      new Option('--time-unit <unit>', 'the unit of epoch times').choices(['s', 'ms', 'us', 'ns']),
    )
    .option('--encoding <name>', 'the encoding of a file with no byte order mark', 'utf-8')
    .addOption(policy())
    .option('--skip-invalid', 'import the valid rows even if others are invalid')
    .addOption(dryRun())
    .action(lazy(() => import('./commands/import'), 'importFiles'));

  reading(
    command(
      'top',
      "list a profile's best-rated or worst-rated targets",
      'top --db feedback.db --profile shop --limit 5',
    ),
    'how many targets (default: 20)',
  )
    .requiredOption('--profile <id>', 'the profile')
    .option('--worst', 'the lowest first')
    .action(lazy(() => import('./commands/top'), 'top'));

  reading(
    command(
      'explain',
      "show why a target has its score, or a request's list its order",
      'explain --db feedback.db --profile shop --target 17',
    )
      .option('--profile <id>', 'the profile')
      .option('--target <id>', 'the target')
      .option('--query <text>', 'list the events that weigh most for this question')
      .addOption(
        new Option('--request <id>', 'explain each target that this request showed').conflicts([
          'profile',
          'target',
          'query',
        ]),
      ),
    'how many events (default: 10)',
  ).action(lazy(() => import('./commands/explain'), 'explain'));

  summing(
    command(
      'report',
      "give the gain that a holdout shows, each variant's results, a profile's trust and the most clamped actors",
      'report --db feedback.db --since 2026-03-01T00:00Z',
    ),
  ).action(lazy(() => import('./commands/report'), 'report'));

  summing(
    command(
      'questions',
      'list the questions that are asked most, or fail most',
      'questions --db feedback.db --order failing',
    ),
  )
    .addOption(
      new Option('--order <order>', 'which come first (default: asked)').choices([
        'asked',
        'failing',
      ]),
    )
    .option('--limit <count>', 'how many questions (default: 20)', count)
    .action(lazy(() => import('./commands/questions'), 'questions'));

  scoped(
    command(
      'move <file>',
      'give the feedback on old targets to new ones; the file has the columns "from" and "to"',
      'move rechunked.csv --db feedback.db',
    ),
  )
    .option('--id <id>', 'the moves are applied once under this id (default: a hash of them)')
    .option('--encoding <name>', 'the encoding of a file with no byte order mark', 'utf-8')
    .action(lazy(() => import('./commands/move'), 'move'));

  scoped(
    command(
      'reset',
      'make the feedback so far on some targets stop counting',
      'reset --db feedback.db --target doc-4',
    ),
  )
    .requiredOption('--target <id>', 'a target; it can be repeated', collect)
    .action(lazy(() => import('./commands/move'), 'reset'));

  const pins = (name: keyof typeof import('./commands/pins')) =>
    lazy(() => import('./commands/pins'), name);
  const pinned = '--db feedback.db --profile help --target returns --query "refund"';
  const words = 'for every query that has all these words';

  editing(command('pin', 'put a target first for some queries', `pin ${pinned}`))
    .requiredOption('--query <text>', words)
    .action(pins('pin'));
  editing(command('hide', 'leave a target out for some queries, or for all', `hide ${pinned}`))
    .option('--query <text>', `${words} (default: for every query)`)
    .action(pins('hide'));
  editing(command('unpin', 'undo a pin or a hide', `unpin ${pinned}`))
    .option('--query <text>', 'the words that it was given')
    .action(pins('unpin'));
  scoped(command('pins', 'list what is pinned or hidden', 'pins --db feedback.db')).action(
    pins('pins'),
  );

  dated(
    selecting(
      command(
        'export',
        'print the log, or the requests, as JSON Lines',
        'export --db feedback.db --all-namespaces > events.jsonl',
      ),
    ),
  )
    .option('--signal <signal>', 'only events of this signal; it can be repeated', collect)
    .addOption(new Option('--requests', 'print requests instead of events').conflicts('signal'))
    .action(lazy(() => import('./commands/export'), 'exportRows'));

  const upkeep = (name: keyof typeof import('./commands/upkeep')) =>
    lazy(() => import('./commands/upkeep'), name);

  command('stats', 'count what is stored', 'stats --db feedback.db')
    .option('--namespace <id>', 'only this namespace')
    .action(upkeep('stats'));

  command(
    'policy',
    'show or change the policy',
    'policy --db feedback.db --set halfLifeMs=86400000',
  )
    .option('--set <name=number>', 'change one value, such as halfLifeMs or prior.alpha', collect)
    .addOption(
      new Option('--policy <file>', 'a JSON file with the values to change').conflicts('set'),
    )
    .action(lazy(() => import('./commands/policy'), 'policy'));

  command('verify', 'check every key against its log', 'verify --db feedback.db').action(
    upkeep('verify'),
  );
  command('rebuild', 'repair every key from its log', 'rebuild --db feedback.db').action(
    upkeep('rebuild'),
  );

  command(
    'prune',
    'remove old implicit events, serves and claims',
    'prune --db feedback.db --before 2026-01-01T00:00Z',
  )
    .requiredOption('--before <time>', 'the retention cut')
    .addOption(zone())
    .addOption(dryRun())
    .action(upkeep('prune'));

  selecting(
    command(
      'erase',
      'remove an event, an actor, a target, a profile or a namespace',
      'erase --db feedback.db --all-namespaces --actor user-42',
    ),
  )
    .addOption(dryRun())
    .option('--yes', 'do not ask first')
    .action(lazy(() => import('./commands/erase'), 'erase'));

  command(
    'migrate',
    'create or upgrade the tables',
    'migrate --print --engine postgres > foldgate.sql',
    database(),
  )
    .option('--print', 'print the SQL, to be run in one transaction, without connecting')
    .addOption(
      new Option('--from <version>', 'print only the upgrade from this schema version')
        .argParser(count)
        .implies({ print: true }),
    )
    .addOption(
      new Option(
        '--engine <name>',
        'whose SQL to print (default: that of --db, or sqlite)',
      ).choices(['sqlite', 'postgres']),
    )
    .addOption(policy())
    .action(lazy(() => import('./commands/migrate'), 'migrate'));

  command(
    'copy',
    'copy everything into an empty database',
    'copy --db feedback.db --to postgres://app@localhost/app',
  )
    .requiredOption('--to <path-or-url>', 'the destination')
    .option('--to-schema <name>', 'the PostgreSQL schema at the destination')
    .action(upkeep('copy'));

  return root;
}
