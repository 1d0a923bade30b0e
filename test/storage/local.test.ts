import { execFileSync, spawn } from 'node:child_process'
import { chmodSync, existsSync, lstatSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { readFileBytes, writeFileBytes } from '../../src/storage/file-bytes.js'
import { localStorage } from '../../src/storage/local/local.js'
import { createTestDirectory } from '../support/test-directory.js'
import { testStorageContract } from './contract.js'

const put = (path, content, overwrite = true) => writeFileBytes(localStorage, path, Buffer.from(content), { overwrite })

testStorageContract(() => createTestDirectory().directory)

test('an overwritten file keeps its mode, and is never more open while it is written', async () => {
  const t = createTestDirectory()
  chmodSync(t.write('a', 'old'), 0o660)
  const file = await localStorage.create(t.path('a'), { overwrite: true })
  expect(t.list().map((name) => statSync(t.path(name)).mode & 0o777)).toEqual([0o660, 0o660])
  await file.commit()
  expect(statSync(t.path('a')).mode & 0o777).toBe(0o660)
})

test('a link stays a link, and its target is written even if it was missing', async () => {
  const t = createTestDirectory()
  symlinkSync('real/a', t.path('link'))
  await put(t.path('link'), 'first', false)
  await put(t.path('link'), 'second')
  expect([lstatSync(t.path('link')).isSymbolicLink(), t.read('real/a')]).toEqual([true, 'second'])
})

test('a loop of links, a directory and a file in the way each get a clear message', async () => {
  const t = createTestDirectory()
  symlinkSync('loop', t.path('loop'))
  t.write('d/file', '')
  await expect(put(t.path('loop'), '')).rejects.toThrow('loop: cannot write it: too many symbolic links')
  await expect(put(t.path('d'), '')).rejects.toThrow('d: it is a directory')
  await expect(put(t.path('d/file/a'), '')).rejects.toThrow('a part of its path is a file')
})

test('a named pipe is written and read in place', async () => {
  const t = createTestDirectory()
  execFileSync('mkfifo', [t.path('pipe')])
  const reader = spawn('cat', [t.path('pipe')])
  const received = text(reader.stdout)
  await put(t.path('pipe'), 'out', false)
  expect(await received).toBe('out')
  spawn('sh', ['-c', 'printf in > pipe'], { cwd: t.directory })
  expect(String(await readFileBytes(localStorage, await localStorage.stat(t.path('pipe'))))).toBe('in')
})

test('/dev/null takes bytes and stays a device', async () => {
  await put('/dev/null', 'gone', false)
  expect(statSync('/dev/null').isCharacterDevice()).toBe(true)
})

test.runIf(existsSync('/dev/full'))('a full disk is named as the cause', async () => {
  await expect(put('/dev/full', 'x')).rejects.toThrow('/dev/full: cannot write it: no space left on device')
})

test('new directories that two files share go when both are aborted', async () => {
  const t = createTestDirectory()
  const files = await Promise.all(
    ['x/y/a', 'x/y/b'].map((name) => localStorage.create(t.path(name), { overwrite: false })),
  )
  for (const file of files) await file.abort()
  expect(t.list()).toEqual([])
})

test('a file that is rewritten while it is open is not read', async () => {
  const t = createTestDirectory()
  const file = await localStorage.open(await localStorage.stat(t.write('a', 'old')))
  writeFileSync(t.path('a'), 'newer')
  await expect(file.read(0, 3)).rejects.toThrow('changed while')
  await file.close()
})
