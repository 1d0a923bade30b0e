import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const PACKAGE_DIRECTORY = /^.*[/\\]node_modules[/\\](@[^/\\]+[/\\])?[^/\\]+/
/** Licences that require only that their notices are distributed with the code. */
const ALLOWED_LICENSES = ['MIT', 'ISC', '0BSD', 'BSD-2-Clause', 'BSD-3-Clause', 'Apache-2.0']
const COPYRIGHT_HEADER = /^\/\/ Copyright.*\n(?:\/\/.*\n)*/
const SEPARATOR = `\n\n${'-'.repeat(80)}\n\n`

/** The licences of the packages that these bundled modules come from. Throws for one that may not be bundled. */
export function generateNotices(modules) {
  const directories = new Set(modules.flatMap((path) => PACKAGE_DIRECTORY.exec(path)?.[0] ?? []))
  const notices = [...directories].sort().map((directory) => {
    const { name, version, license = 'no licence', author } = JSON.parse(readText(join(directory, 'package.json')))
    const terms = license.replace(/[()]/g, '').split(' AND ')
    if (!terms.every((term) => ALLOWED_LICENSES.includes(term)))
      throw new Error(`${name} may not be bundled: ${license}`)
    const files = readdirSync(directory).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    const packageModules = modules.filter((path) => PACKAGE_DIRECTORY.exec(path)?.[0] === directory)
    const texts =
      files.length > 0
        ? files.map((file) => readText(join(directory, file)))
        : createFallbackNotice(author, license, packageModules)
    return [`${name} ${version} (${license})`, ...texts].join('\n\n')
  })
  return `${['The files in this directory include code from these packages.', ...notices].join(SEPARATOR)}\n`
}

/** For a package that ships no licence file: its author, and the notices at the top of its code. */
function createFallbackNotice(author, license, modules) {
  const headers = modules.flatMap(
    (path) =>
      COPYRIGHT_HEADER.exec(readText(path))?.[0]
        .replace(/^\/\/ ?/gm, '')
        .trim() ?? [],
  )
  return [
    ...(author ? [`Copyright ${author.name ?? author}`] : []),
    ...new Set(headers),
    `It is under the terms of ${license}, which this file gives in full for other packages.`,
  ]
}

function readText(path) {
  return readFileSync(path, 'utf8').trim()
}
