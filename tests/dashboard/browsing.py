"""Real Chromium."""

from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from tests.servers import find_program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=30_000)


def address_of(dashboard):
    return dashboard.stdout.readline().split()[-1]


@asynccontextmanager
async def browser_at(address):
    """At the end, no page may have logged an error, but for a refusal's status, or asked another host."""
    chromium = find_program("chromium", "apt-get install chromium")
    requests, complaints = [], []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        context = await browser.new_context()
        context.on("request", lambda request: requests.append(request.url))
        context.on("console", lambda message: complaints.append(message.text))
        page = await context.new_page()
        await page.goto(address)
        yield page
        await browser.close()
    assert {each.split("/")[2] for each in requests} == {address.split("/")[2]}
    assert [each for each in complaints if "status of 409" not in each and "status of 401" not in each] == []


async def another_tab(page):
    tab = await page.context.new_page()
    await tab.goto(page.url)
    return tab


async def follow(page, link):
    await page.get_by_role("link", name=link).first.click()
    await page.wait_for_load_state()


async def press(page, button, arriving_at):
    await page.get_by_role("button", name=button).click()
    await expect(page.locator("h1")).to_contain_text(arriving_at)
