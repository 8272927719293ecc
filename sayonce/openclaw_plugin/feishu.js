// Asks Feishu for a message as it was typed. OpenClaw drops the bot's mentions, escapes rich text and hides the thread.
const TIMEOUT_MS = 5000;
const DOMAINS = { feishu: "https://open.feishu.cn", lark: "https://open.larksuite.com" };

const logins = new Map();

/** The message, the one that it replies to, and the bot's ids; nothing if Feishu does not give them. */
export async function originals(config, accountId, messageId, repliedToId) {
  const { accounts, ...shared } = config.channels?.feishu ?? {};
  const own = Object.entries(accounts ?? {}).find(([id]) => id.toLowerCase() === accountId)?.[1];
  const { appId, appSecret, domain = "feishu" } = { ...shared, ...own };
  const signal = AbortSignal.timeout(TIMEOUT_MS);

  async function call(route, options) {
    const url = `${(DOMAINS[domain] ?? domain).replace(/\/$/, "")}/open-apis/${route}`;
    const answer = await (await fetch(url, { ...options, signal, redirect: "error" })).json();
    if (answer.code !== 0) throw new Error(`Feishu answered ${answer.code}`);
    return answer;
  }

  async function logIn() {
    const body = JSON.stringify({ app_id: appId, app_secret: appSecret });
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    const { tenant_access_token: token, expire } = await call("auth/v3/tenant_access_token/internal", request);
    const headers = { Authorization: `Bearer ${token}` };
    const { bot } = await call("bot/v3/info", { headers });
    return { headers, botIds: [appId, bot.open_id], until: Date.now() + (expire - 60) * 1000 };
  }

  try {
    if (!(logins.get(appId)?.until > Date.now())) logins.set(appId, await logIn());
    const { headers, botIds } = logins.get(appId);
    const read = async (id) => (await call(`im/v1/messages/${encodeURIComponent(id)}`, { headers })).data.items[0];
    const [message, repliedTo] = await Promise.all([read(messageId), repliedToId && read(repliedToId).catch(() => {})]);
    return { message, repliedTo, botIds };
  } catch {
    logins.delete(appId);
    return undefined;
  }
}
