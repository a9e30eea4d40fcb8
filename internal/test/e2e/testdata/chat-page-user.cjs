// Uses chat-page.jsx in Chromium as a person would. The page's own server also lets a held answer go on, at /release.
// With a folder as the last argument, it leaves a picture of each stage there.
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

const [executablePath, site, strangeSite, api, adaToken, bobToken, pictures] = process.argv.slice(2);

async function openPage(browser, address, token) {
  const context = await browser.newContext({ viewport: { width: 1000, height: 800 } });
  context.setDefaultTimeout(60000);
  await context.addInitScript((value) => localStorage.setItem("token", value), token);
  const page = await context.newPage();
  page.on("pageerror", (error) => {
    // The SDK throws a refusal to read a thread, besides showing it.
    if (!error.message.includes("this thread is not yours")) {
      console.log("The page threw:", error.message);
    }
  });
  await page.goto(address);
  return page;
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).last().click();
const sees = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const settles = (page) => page.waitForFunction(() => !stream.isLoading && !stream.isThreadLoading);
const texts = (page, selector) => page.locator(selector).allTextContents();
const release = () => fetch(`${site}/release`);

async function send(page, text) {
  await settles(page);
  await page.fill("input", text);
  await press(page, "Send");
  await page.waitForFunction(() => document.getElementById(sentID));
}

async function startThread(page) {
  await settles(page);
  await press(page, "New thread");
  await page.waitForFunction(() => stream.messages.length === 0);
}

async function streamsAndReloads(page) {
  await send(page, "count");
  await sees(page, ".ai", "One");
  assert.match((await texts(page, ".ai p")).join(), /^One ?$/);
  const sentID = await page.evaluate(() => window.sentID);
  await page.reload();
  await sees(page, ".ai", "One");
  await release();
  await sees(page, ".ai", "One two");
  await release();
  await sees(page, ".ai", "three");
  await release();
  await settles(page);
  assert.deepEqual(await texts(page, "main > div p"), ["count", "One two three"]);
  assert.equal(await page.getAttribute(".human", "id"), sentID);
}

async function approves(page) {
  await send(page, "pay {}");
  await sees(page, "aside", "pay needs approval");
  await settles(page);
  await page.reload();
  await press(page, "Approve");
  await sees(page, ".tool", "paid");
  await sees(page, "#tools", "pay: completed");
  await settles(page);
  assert.deepEqual(await texts(page, "aside"), []);
}

async function showsProgress(page) {
  await send(page, 'shop__sleep {"ms":60000}');
  await sees(page, "#tools", "shop__sleep: running");
  await sees(page, "#custom", "half way");
  await stop(page);
}

// stop waits for the run to end, though a person need not.
async function stop(page) {
  await press(page, "Stop");
  const thread = new URL(page.url()).searchParams.get("thread");
  await page.evaluate(async (id) => {
    while ((await stream.client.threads.get(id)).status === "busy") {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }, thread);
}

async function stopsAndGoesOn(page) {
  await startThread(page);
  await send(page, "count");
  await sees(page, ".ai", "One");
  await stop(page);
  await send(page, "thanks");
  await sees(page, ".ai", "thanks");
  await settles(page);
  const shown = await texts(page, "main > div p");
  assert.deepEqual(shown.map((text) => text.trim()), ["count", "One", "thanks", "You said: thanks"]);
}

async function passesOverApprovals(page) {
  await startThread(page);
  await send(page, "pay {}");
  await sees(page, "aside", "pay needs approval");
  await settles(page);
  await press(page, "Resolve");
  await sees(page, ".tool", "Not run");
  await page.waitForFunction(() => !stream.isLoading && !stream.interrupt);
  await send(page, "pay {}");
  await sees(page, "aside", "pay needs approval");
  await send(page, "never mind");
  await sees(page, ".ai", "never mind");
  await sees(page, "#custom", "pay was waiting for approval, and is not run.");
}

async function showsAnImage(page) {
  const data = await page.evaluate(() => document.createElement("canvas").toDataURL().split(",")[1]);
  await page.evaluate((part) => (window.attached = [part]), { type: "image", mimeType: "image/png", data });
  await send(page, "see");
  await sees(page, ".ai", "see");
  await settles(page);
  await page.reload();
  await page.waitForFunction(() => document.querySelector(".human img")?.naturalWidth > 0);
}

const shows = (page, ...wanted) =>
  page.waitForFunction((text) => {
    const shown = [...document.querySelectorAll("main > div p")].map((p) => p.textContent);
    return !stream.isLoading && shown.join("|") === text;
  }, wanted.join("|"));

async function editFirstMessage(page, text) {
  page.once("dialog", (dialog) => dialog.accept(text));
  await page.getByRole("button", { name: "Edit" }).first().click();
  await shows(page, text, `You said: ${text}`);
}

async function editsAndAnswersAgain(page) {
  // This thread is longer than the ten states that the page reads of its history.
  await settles(page);
  await press(page, "Again");
  await sees(page, ".ai span", "2 of 2");
  await send(page, "and on");
  await sees(page, ".ai", "and on");

  await startThread(page);
  await send(page, "tea");
  await shows(page, "tea", "You said: tea");
  await press(page, "Again");
  await sees(page, ".ai span", "2 of 2");
  await shows(page, "tea", "You said: tea");
  await editFirstMessage(page, "coffee");
  await page.reload();
  await shows(page, "coffee", "You said: coffee");

  // The message that was edited is still there, and the person can write on from it.
  await page.locator(".human").getByRole("button", { name: "Previous" }).click();
  await shows(page, "tea", "You said: tea");
  await send(page, "milk");
  await shows(page, "tea", "You said: tea", "milk", "You said: milk");
  await page.evaluate(() => stream.client.threads.delete(new URL(location.href).searchParams.get("thread")));
  await startThread(page);
}

async function listsThreads(page) {
  await page.evaluate(async () => {
    const [first] = await stream.client.threads.search({ sortBy: "created_at", sortOrder: "asc" });
    await stream.client.threads.update(first.thread_id, { metadata: { title: "Renamed" } });
  });
  await page.reload();
  await page.getByText("Renamed").click();
  await sees(page, ".ai", "One two three");
  assert.deepEqual(await texts(page, "nav a"), ["Renamed", "pay {}", "count"]);
}

async function runStages(page, stages) {
  for (const stage of stages) {
    try {
      await stage(page);
      assert.equal((await texts(page, "strong")).join(), "");
    } catch (error) {
      console.log(`At ${stage.name} on ${page.url()}, the page says:\n${await page.innerText("body")}`);
      throw error;
    }
    if (pictures) {
      await page.screenshot({ path: `${pictures}/${stage.name}.png` });
    }
  }
}

async function check(browser) {
  const common = [streamsAndReloads, approves, showsProgress, stopsAndGoesOn, showsAnImage, passesOverApprovals];
  const ada = await openPage(browser, `${site}/?api=${api}`, adaToken);
  await runStages(ada, [...common, editsAndAnswersAgain, listsThreads]);

  const bob = await openPage(browser, ada.url(), bobToken);
  await sees(bob, "strong", "this thread is not yours");
  await bob.goto(`${site}/?api=${api}&plain`);
  await runStages(bob, [...common, listsThreads]);

  const askForInfo = (origin) => fetch(`${origin}/info`).then((response) => response.status, () => "blocked");
  assert.equal(await ada.evaluate(askForInfo, api), 200);
  await ada.goto(`${strangeSite}/?api=${api}`);
  assert.equal(await ada.evaluate(askForInfo, api), "blocked");
}

async function main() {
  const browser = await chromium.launch({ executablePath });
  try {
    await check(browser);
  } finally {
    await browser.close();
  }
  console.log("all passed");
}

main();
