// Loads the bundles of the command and of its workers with the bytecode that the build compiled, which spares each thread
// the parsing and compiling that are a third of a small job. Under another version of Node they are compiled as usual.
import { existsSync, readFileSync } from 'node:fs'
import { createRequire, Module } from 'node:module'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Script } from 'node:vm'

const BUNDLE_DIRECTORY = dirname(fileURLToPath(import.meta.url))
const requireModule = createRequire(import.meta.url)

export const CACHE_DIRECTORY = join(
  BUNDLE_DIRECTORY,
  'bytecode',
  `${process.version}-${process.platform}-${process.arch}`,
)

export function compileBundle(fileName: string, cachedData?: Buffer): Script {
  const filename = join(BUNDLE_DIRECTORY, fileName)
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(filename, 'utf8')}\n})`
  return new Script(source, { filename, cachedData })
}

/** `require` for a bundle. Both share Node's module cache, so a bundle runs once whichever loads it. */
export function loadBundle(specifier: string): unknown {
  if (!specifier.startsWith('./')) return requireModule(specifier)
  const filename = join(BUNDLE_DIRECTORY, specifier)
  const cachePath = join(CACHE_DIRECTORY, `${specifier}.bin`)
  const loadedModule = requireModule.cache[filename]
  if (loadedModule !== undefined) return loadedModule.exports
  if (!existsSync(cachePath)) return requireModule(specifier)
  const module = Object.assign(new Module(filename), { filename, loaded: true })
  requireModule.cache[filename] = module
  try {
    const runBundle = compileBundle(specifier, readFileSync(cachePath)).runInThisContext()
    runBundle(module.exports, loadBundle, module, filename, BUNDLE_DIRECTORY)
  } catch (error) {
    delete requireModule.cache[filename]
    throw error
  }
  return module.exports
}
