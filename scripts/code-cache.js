// Writes the bytecode that src/execution/code-cache.ts loads, and the entry points that use it.
import { mkdirSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { setFlagsFromString } from 'node:v8'

/** Bundles that hold large packages are rarely loaded, and would triple the size of the cache. */
const MAX_PACKAGE_BYTES = 2 ** 14

function isCached({ type, modules }) {
  if (type !== 'chunk') return false
  const packageModules = Object.entries(modules).filter(([id]) => id.includes('node_modules'))
  return packageModules.reduce((sum, [, { renderedLength }]) => sum + renderedLength, 0) <= MAX_PACKAGE_BYTES
}

export function writeCodeCache(chunks) {
  const { CACHE_DIRECTORY, compileBundle } = createRequire(import.meta.url)('../dist/code-cache.cjs')
  mkdirSync(CACHE_DIRECTORY, { recursive: true })
  for (const { fileName } of chunks.filter(isCached)) {
    // V8 otherwise compiles a function only at its first call. A cache is valid for the flags with which it is saved.
    setFlagsFromString('--no-lazy')
    const script = compileBundle(fileName)
    setFlagsFromString('--lazy')
    writeFileSync(join(CACHE_DIRECTORY, `${fileName}.bin`), script.createCachedData())
  }
}

/** Writes `dist/NAME.cjs`, which runs `dist/NAME-main.cjs` through the cache. */
export function writeCachedEntry(name) {
  const source = `#!/usr/bin/env node\nrequire('./code-cache.cjs').loadBundle('./${name}-main.cjs')\n`
  writeFileSync(`dist/${name}.cjs`, source, { mode: 0o755 })
}
