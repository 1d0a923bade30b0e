// Writes the declarations that the package ships. They describe CommonJS bundles, which `import` and `require` both load.
import { execSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'))

execSync('tsc --declaration --emitDeclarationOnly --outDir dist/types', { stdio: 'inherit' })
writeFileSync('dist/types/package.json', '{ "type": "commonjs" }\n')
// They use Node's globals, which a user's tsconfig need not have asked for.
for (const { types } of Object.values(exports)) {
  if (types !== undefined) writeFileSync(types, `/// <reference types="node" />\n${readFileSync(types, 'utf8')}`)
}
