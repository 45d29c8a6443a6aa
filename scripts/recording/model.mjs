// The model of the README's recording: an OpenAI-compatible endpoint that plays a fixed script.
// It prints its base URL.
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** Time for a viewer to follow each step. */
const PAUSE_MS = 1200;

const steps = ['Find the message', 'Write the reply', 'Send it'];
const plan = (done) => ['plan', { steps, done }];

/** Each turn is given a way to find refs in what yoke has shown. */
const turns = [
  (ref) => ({ calls: [plan(0), ['click', { ref: ref('link "Inbox \\d') }]] }),
  (ref) => ({ calls: [['click', { ref: ref('link "Planning meeting') }]] }),
  (ref) => ({ calls: [plan(1), ['type', { ref: ref('textbox "Your reply'), text: 'Thursday at ten suits me.' }]] }),
  () => null, // The person takes over here, and yoke hangs up.
  (ref) => ({ calls: [plan(2), ['click', { ref: ref('button "Send reply') }]] }),
  () => ({ calls: [plan(3)] }),
  () => ({ text: 'I told Facilities that you can come on **Thursday at ten**. The reply went with your line about the slides.' }),
];

function refIn(messages, control) {
  const shown = messages.map((message) => message.content).join('\n');
  const found = [...shown.matchAll(new RegExp(`\\[(\\d+)\\] ${control}`, 'g'))].at(-1);
  if (!found) throw new Error(`yoke has shown no ${control}`);
  return Number(found[1]);
}

function send(response, { text = '', calls = [] }) {
  const toolCalls = calls.map(([name, args], index) => ({
    index,
    id: crypto.randomUUID(),
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  const choice = { index: 0, delta: { role: 'assistant', content: text, tool_calls: toolCalls }, finish_reason: calls.length ? 'tool_calls' : 'stop' };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
}

const server = http.createServer(async (request, response) => {
  if (request.url !== '/v1/chat/completions') return response.writeHead(404).end();
  const body = await json(request);
  const isWarmUp = (body.max_tokens ?? body.max_completion_tokens) === 1;
  if (isWarmUp) return send(response, { text: '.' });
  await sleep(PAUSE_MS);
  const reply = turns.shift()((control) => refIn(body.messages, control));
  if (reply) send(response, reply);
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/v1`));
