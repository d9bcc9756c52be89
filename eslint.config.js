const js = require('@eslint/js');
const ts = require('typescript-eslint');

const forbid = (files, regex, message) => ({
  files,
  rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
});

module.exports = ts.config(
  { ignores: ['dist', '.cache', '.stryker-tmp', 'reports'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ['{src,domain,infrastructure,migrations}/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ['**/*.{js,cjs}'],
    languageOptions: { sourceType: 'commonjs', globals: require('globals').node },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
  { files: ['**/*.mjs'], languageOptions: { globals: require('globals').node } },
  forbid(
    ['domain/**'],
    '^[^.]|/(src|infrastructure|migrations)(/|$)',
    'The domain imports nothing outside itself.',
  ),
  forbid(['migrations/**'], '^\\.\\./', 'A frozen migration cannot depend on code that changes.'),
  forbid(['infrastructure/**'], '/src/|^inversify', 'Only src composes the parts.'),
  forbid(
    ['src/cli/*.ts'],
    '^\\.\\./(?!index$|\\.\\./domain/quoted$)',
    'The command line uses only the public library.',
  ),
  forbid(
    ['src/cli/*/*.ts'],
    '^\\.\\./\\.\\./(?!index$)',
    'The command line uses only the public library.',
  ),
);
