import { expect, test } from 'vitest'
import { generateArray } from '../support/library.js'
import { startService } from '../support/service.js'
import { createTestDirectory } from '../support/test-directory.js'

const ROUTE = '/toparquet/convert'

test('an envelope without devices stores no row', async () => {
  const service = await startService(createTestDirectory().directory)
  await service.post(ROUTE, '{"deviceLst":[{"id":1}]}')
  const bodies = ['{}', ' { } ', '{"deviceLst":null}', '{"devices": null }', '{"sentAt":1,"deviceLst":null}']
  for (const body of [...bodies, '{"deviceLst":[ ],"sentAt":1}'])
    expect((await service.post(ROUTE, body)).json(), body).toMatchObject({ rows: 0 })
  expect(await service.rows('/datasets/default')).toMatchObject([{ id: 1 }])
})

test("an envelope's other keys become columns of each device", async () => {
  const service = await startService(createTestDirectory().directory)
  const body = String.raw`{"site":{"tags":["}\",]"]},"deviceLst" : [{"id":1,"at":{}} , { }],"serial":9007199254740993}`
  expect((await service.post(ROUTE, body)).json()).toMatchObject({ rows: 2 })
  const shared = String.raw`"site":{"tags":["}\",]"]},"serial":9007199254740993`
  expect((await service.get('/datasets/default?select=id,site,serial')).text).toBe(
    `{"id":1,${shared}}\n{"id":null,${shared}}\n`,
  )
})

test('an envelope that is too large for memory is unwrapped too', async () => {
  const service = await startService(createTestDirectory().directory)
  const deviceLst = generateArray(30_000, (id) => ({ id, name: `device "${id}" {` }))
  expect((await service.post('/toorc/convert', { deviceLst, batch: 7 })).json()).toMatchObject({ rows: 30_000 })
  expect(await service.rows('/datasets/default-orc?select=id,name&where=batch=7')).toEqual(deviceLst)
})

test('an ambiguous or malformed envelope is rejected, and an object without devices is one row', async () => {
  const service = await startService(createTestDirectory().directory)
  const bodies = ['{"deviceLst":[{"id":1}],"id":2}', '{"deviceLst":[1],"a":2}', '{"deviceLst":[{"id":1}],"a":}', '{,}']
  for (const body of [...bodies, '{"deviceLst":[{"id":1}],"a":2', '{"deviceLst":null,}'])
    expect((await service.post(ROUTE, body)).status, body).toBe(400)
  expect((await service.post(ROUTE, '{"id":1,"alerts":[{"code":1},{"code":2}]}')).json()).toMatchObject({ rows: 1 })
})
