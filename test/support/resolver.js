const { join, relative } = require('node:path');

const ROOT = join(__dirname, '../..');
const SOURCE = /^((?:src|domain|infrastructure|migrations)\b.*)\.ts$/;

/** An import of the source gives its build. So tests run what users get, and nothing is compiled twice. */
module.exports = (request, options) => {
  const path = options.defaultResolver(request, options);
  const [, name] = SOURCE.exec(relative(ROOT, path)) ?? [];
  return name ? join(ROOT, 'dist', `${name}.js`) : path;
};
