mod browser;
mod server;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use browser::Browser;
use server::{Explorer, MARKUP, Running, agent};

#[test]
fn only_its_own_pages_with_the_token_get_an_answer() {
    let explorer = Explorer::of_a_leak();
    let (style, site) = (format!("{}style.css", explorer.url), explorer.url.rsplitn(3, '/').last().unwrap());
    let status =
        |url: &str, name: &str, value: &str| agent().get(url).header(name, value).call().unwrap().status().as_u16();
    assert_eq!([status(&style, "origin", site), status(&style, "host", "localhost:9")], [200, 200]);
    assert_eq!([status(&style, "origin", "http://other.test"), status(&style, "host", "localhost.test")], [403, 403]);
    for path in ["/", "/style.css", &format!("/{}/style.css", "0".repeat(32))] {
        assert_eq!(status(&format!("{site}{path}"), "accept", "*/*"), 403, "{path}");
    }
    assert_eq!(agent().post(format!("{}capture", explorer.url)).send_empty().unwrap().status(), 403);
    let response = agent().get(&style).call().unwrap();
    assert!(response.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
}

#[test]
fn text_from_the_dump_stays_text_and_mistakes_are_explained() {
    let explorer = Explorer::of_a_leak();
    let query = "query?q=SELECT+name+FROM+threads";
    for page in ["classes?filter=img", "instances?class=String", "threads", "dominators", "paths?target=%3Cimg", query]
    {
        let (status, body) = explorer.get(page);
        assert!(status == 200 && body.contains("&lt;img") && !body.contains("<img"), "{page}: {body}");
    }
    for page in [
        "",
        "summary",
        "loaders",
        "diff",
        "picture?zoom=0.9",
        "dominators?group=class",
        "classes?skip=18446744073709551615",
    ] {
        assert_eq!(explorer.get(page).0, 200, "{page}");
    }
    let (status, body) = explorer.get("instances?class=Ordr");
    assert!(status == 422 && body.contains("shop.Order"), "{body}");
    assert_eq!([explorer.get("summary?dump=3").0, explorer.get("nothing").0], [422, 404]);
}

#[test]
#[ignore = "needs a browser"]
fn the_verdict_leads_to_a_holder_an_instance_its_path_and_a_what_if() {
    let (explorer, browser) = (Explorer::of_a_leak(), Browser::start());
    browser.go(&explorer.url);
    browser.sees("LEAK in the heap");
    browser.click("//li[contains(@class, 'cut')]//a");
    browser.sees("1–50 of 400");
    browser.click("//a[@rel='next']");
    browser.sees("51–100 of 400");
    browser.click("//td/a[contains(., 'shop.Order')]");
    browser.sees(MARKUP);
    browser.click("//a[@id='paths']");
    browser.click("//button[@data-copy]");
    browser.sees("Copied");
    browser.click("//input[@value='shop.Shop.orders']");
    browser.click("//p[@class='actions']/button");
    browser.sees("This would free 25 MiB in 1,602 objects");
    browser.back();
    browser.sees("1 path to shop.Order");

    browser.click("//nav/a[.='Dominators']");
    browser.click("//a[@aria-label='Expand']");
    browser.sees("size 400");
    browser.click("//a[.='Picture']");
    browser.click("(//*[@class='icicle']/*)[2]");
    browser.sees("all reachable objects › java.lang.Class");
    assert_eq!(browser.console(), serde_json::json!([]));
}

#[test]
#[ignore = "needs a JDK and a browser"]
fn a_running_jvm_is_charted_and_captured() {
    const PROGRAM: &str = "class Idle { public static void main(String[] a) throws Exception { System.out.println(); System.in.read(); } }";
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("Idle.java"), PROGRAM).unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let java = std::env::split_paths(&path).map(|folder| folder.join("java")).find(|java| java.exists()).unwrap();
    let mut command = Command::new(java);
    command.args(["-Xmx64m", "Idle.java"]).current_dir(folder.path()).env_clear();
    let mut jvm = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    BufReader::new(jvm.0.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();

    let pid = jvm.0.id().to_string();
    let (explorer, browser) = (Explorer::start(folder, &[&pid]), Browser::start());
    browser.go(&explorer.url);
    browser.sees("limit 64 MiB");
    browser.click("//button[@id='capture']");
    browser.click("//nav/a[.='Threads']");
    browser.sees("Reference Handler");
    assert!(explorer.folder.path().join(format!("whyoom-{pid}-1")).join(live::DUMP_NAME).exists());
    assert_eq!(browser.console(), serde_json::json!([]));
}
