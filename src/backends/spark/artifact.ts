import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { zipSync } from 'fflate'

export const WORKER_FILE = 'spark-worker.cjs'

const DIST = dirname(fileURLToPath(import.meta.url))
/** No worker loads these. */
const CLIENT_ONLY = /^(?:@duckdb\/|@types\/)/
const LOADABLE = /\.(?:c?js|mjs|json|node|wasm)$/
const NEVER_LOADED = /^(?:node_modules|dist-types|dist-es|tests?)$/

interface PackageManifest {
  dependencies?: Record<string, string>
  optionalDependencies?: Record<string, string>
}

/** A zip archive of the bundles and of the installed packages that they load, native ones included. */
export function createWorkerArchive(): Uint8Array {
  const files: Record<string, Uint8Array> = {}
  /** The package that each directory of the archive holds. */
  const sources = new Map<string, string>()

  const addFiles = (from: string, to: string): void => {
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, target] = [join(from, entry.name), to + entry.name]
      if (entry.isDirectory() && !NEVER_LOADED.test(entry.name)) addFiles(source, `${target}/`)
      else if (entry.isFile() && LOADABLE.test(entry.name)) files[target] = readFileSync(source)
    }
  }
  // As in npm, a package is hoisted to the root unless another version of it conflicts.
  const queue = [{ directory: dirname(DIST), chain: [''] }]
  for (const { directory, chain } of queue) {
    for (const name of listDependencies(directory)) {
      if (CLIENT_ONLY.test(name)) continue
      const source = resolvePackageDirectory(name, directory)
      const visible = chain.map((ancestor) => sources.get(`${ancestor}node_modules/${name}/`)).findLast(Boolean)
      if (source === undefined || source === visible) continue
      const ancestors = visible === undefined ? [''] : chain
      const archivePath = `${ancestors.at(-1)}node_modules/${name}/`
      sources.set(archivePath, source)
      addFiles(source, archivePath)
      queue.push({ directory: source, chain: [...ancestors, archivePath] })
    }
  }
  addFiles(DIST, '')
  // Compressing would take longer than sending.
  return zipSync(files, { level: 0 })
}

function listDependencies(directory: string): string[] {
  const manifest: PackageManifest = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
  return Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies })
}

/** Undefined for an optional package of another platform. */
function resolvePackageDirectory(name: string, dependant: string): string | undefined {
  const candidates = createRequire(join(dependant, 'package.json')).resolve.paths(`${name}/`) ?? []
  const found = candidates
    .map((directory) => join(directory, name))
    .find((directory) => existsSync(join(directory, 'package.json')))
  return found && realpathSync(found)
}
