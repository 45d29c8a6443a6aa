// Usage: node check.mjs PATH-TO-YOKE
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const yoke = resolve(process.argv[2]);
const env = { ...process.env, YOKE_HOME: mkdtempSync(join(tmpdir(), 'yoke')), YOKE_TOKEN: 'interop' };

// One server is both the site and a scripted model, which looks once and then answers.
let posts = 0;
const site = createServer(async (request, response) => {
  const body = (await request.toArray()).join('');
  if (request.url === '/v1/models') return response.end(JSON.stringify({ data: [{ id: 'scripted', max_model_len: 32768 }] }));
  if (request.url === '/v1/chat/completions') {
    const looked = JSON.parse(body).messages.some((message) => message.role === 'tool' && message.tool_call_id === 'look');
    const look = { index: 0, id: 'look', type: 'function', function: { name: 'read', arguments: '{}' } };
    const choice = looked ? { delta: { content: 'Thanks' }, finish_reason: 'stop' } : { delta: { tool_calls: [look] }, finish_reason: 'tool_calls' };
    response.setHeader('Content-Type', 'text/event-stream');
    return response.end(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\ndata: [DONE]\n\n`);
  }
  response.setHeader('Content-Type', 'text/html');
  if (request.method === 'POST') posts++;
  response.end(request.method === 'POST' ? '<p>Thanks' : '<form method=post><label>Remark <input name=remark></label><button>Save</button></form>');
});
const model = createServer(site.listeners('request')[0]);
const [siteURL, modelURL] = await Promise.all([site, model].map(async (server) => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}));
const flags = ['--headless', '--allow', siteURL, '--provider', 'openai-compatible', '--base-url', `${modelURL}/v1`, '--model', 'scripted'];

async function drive(name, transport) {
  const client = new Client({ name: 'interop', version: '1' }, { capabilities: { elicitation: {} } });
  const answers = ['deny', 'once'];
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { answer: answers.shift() } }));
  await client.connect(transport);
  const call = (tool, input, options) => client.callTool({ name: tool, arguments: { session: name, ...input } }, undefined, options);

  const { tools } = await client.listTools();
  assert.equal(tools.find((tool) => tool.name === 'browser_snapshot').annotations.readOnlyHint, true);
  const view = (await call('browser_navigate', { url: siteURL })).content[0].text;
  const ref = (control) => Number(new RegExp(`\\[(\\d+)\\] \\w+ "${control}"`).exec(view)[1]);
  await call('browser_type', { ref: ref('Remark'), text: name });
  const before = posts;
  assert.equal((await call('browser_click', { ref: ref('Save') })).isError, true);
  assert.equal(posts, before);
  assert.match((await call('browser_click', { ref: ref('Save') })).content[0].text, /Thanks/);
  assert.equal(posts, before + 1);
  assert.equal((await call('browser_screenshot', {})).content[1].mimeType, 'image/jpeg');

  let progress = 0;
  const task = await call('task', { action: 'run', mode: 'ask', text: 'What does the page say?' }, { onprogress: () => progress++ });
  assert.equal(task.structuredContent.answer, 'Thanks', task.content[0].text);
  assert.ok(progress > 0);
  await client.close();
  console.log(`${name}: ${tools.length} tools, a denied and an approved write, a picture, and a task with progress`);
}

const server = spawn(yoke, ['serve', '--listen', '0', ...flags], { env, stdio: ['ignore', 'pipe', 'inherit'] });
try {
  const [line] = await once(createInterface({ input: server.stdout }), 'line');
  await drive('stdio', new StdioClientTransport({ command: yoke, args: ['mcp', ...flags], env }));
  await drive('http', new StreamableHTTPClientTransport(new URL('/mcp', /http\S+/.exec(line)[0]), { requestInit: { headers: { Authorization: 'Bearer interop' } } }));
} finally {
  server.kill();
  await once(server, 'exit');
  spawnSync(yoke, ['quit'], { env });
  for (const listening of [site, model]) listening.close().closeAllConnections();
  rmSync(env.YOKE_HOME, { recursive: true, maxRetries: 10 });
}
