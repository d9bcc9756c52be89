const { transformSync } = require('esbuild');

exports.process = (source, path) =>
  transformSync(source, {
    loader: 'ts',
    format: 'cjs',
    target: 'node20',
    // Jest's sandbox has no `import()`.
    supported: { 'dynamic-import': false },
    banner: "'use strict';",
    sourcefile: path,
    sourcemap: true,
  });
