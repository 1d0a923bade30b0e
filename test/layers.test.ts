import { readdirSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from './support/test-directory.js'

/** Lowest first. docs/architecture.md has the same table. */
const LAYERS = [
  ['job', 'kernels'],
  ['columnar', 'compression'],
  ['inference'],
  ['formats', 'expr', 'storage'],
  ['execution'],
  ['operators', 'datasource', 'sinks'],
  ['planner', 'backends'],
  ['session'],
  ['api', 'datasets'],
  ['cli', 'server', 'index.ts'],
]
/** The imports that are allowed within a layer. */
const SIDEWAYS_IMPORTS = [
  'kernels → job',
  'compression → columnar',
  'sinks → datasource',
  'api → datasets',
  'cli → server',
]
/** The formats' interfaces, which are all that `execution/` may know of them. */
const FORMAT_INTERFACES = ['formats/reader.ts', 'formats/writer.ts']
/** Above `session/`, only it runs pipelines. */
const EXECUTION_ENTRY_POINTS =
  /^execution\/(execute-pipeline|pipeline-runner|pipeline-cache|inline-executor|speculation\/)/

/** Each source file's static, dynamic and type imports. AssemblyScript imports have no suffix. */
function readImportGraph() {
  const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'))
  return new Map(
    files.map((path) => {
      const file = path.replaceAll('\\', '/')
      const specifiers = readFileSync(join(ROOT, 'src', file), 'utf8').matchAll(/(?:from |import[( ])'(\.[^']*)'/g)
      const resolve = ([, specifier]) => posix.join(posix.dirname(file), `${specifier.replace(/\.js$/, '')}.ts`)
      return [file, [...new Set([...specifiers].map(resolve))]]
    }),
  )
}

function findCycles(graph) {
  const [cycles, visited] = [[], new Set()]
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(' → '))
    if (visited.has(file)) return
    visited.add(file)
    for (const target of graph.get(file) ?? []) visit(target, [...path, file])
  }
  for (const file of graph.keys()) visit(file, [])
  return cycles
}

const graph = readImportGraph()
const edges = [...graph].flatMap(([file, targets]) => targets.map((target) => [file, target]))
const getDirectory = (file) => file.split('/')[0]
const getLayer = (file) => LAYERS.findIndex((directories) => directories.includes(getDirectory(file)))
const findEdges = (isViolation) => edges.filter((edge) => isViolation(...edge)).map((edge) => edge.join(' → '))

test('every source file is in a layer', () => {
  expect(edges.length).toBeGreaterThan(graph.size)
  expect([...graph.keys()].filter((file) => getLayer(file) < 0)).toEqual([])
})

test('imports point to a lower layer', () => {
  const isAllowed = (file, target) =>
    getDirectory(file) === getDirectory(target) ||
    getLayer(target) < getLayer(file) ||
    SIDEWAYS_IMPORTS.includes(`${getDirectory(file)} → ${getDirectory(target)}`)
  expect(findEdges((file, target) => !isAllowed(file, target))).toEqual([])
})

test('execution/ imports no format', () => {
  const isFormat = (file) => getDirectory(file) === 'formats' && !FORMAT_INTERFACES.includes(file)
  expect(findEdges((file, target) => getDirectory(file) === 'execution' && isFormat(target))).toEqual([])
})

test('the layers above session/ run pipelines only through it', () => {
  const isAboveSession = (file) => getLayer(file) > getLayer('session')
  expect(findEdges((file, target) => isAboveSession(file) && EXECUTION_ENTRY_POINTS.test(target))).toEqual([])
})

test('there is no import cycle, type imports included', () => {
  expect(findCycles(new Map(Object.entries({ a: ['b'], b: ['c'], c: ['b'] })))).toEqual(['b → c → b'])
  expect(findCycles(graph)).toEqual([])
})
