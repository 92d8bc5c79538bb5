//! Prints docs/performance.svg, from the rows of docs/performance.md that stand beside stock.

const WIDTH: usize = 720;
const LABEL_WIDTH: usize = 250;
const BAR_WIDTH: f64 = 380.0;
const ROW_HEIGHT: usize = 46;

fn seconds(cell: &str) -> Option<f64> {
    cell.strip_suffix(" s")?.replace(',', "").parse().ok()
}

fn main() {
    let page = include_str!("../../docs/performance.md");
    let table = page.lines().skip_while(|line| !line.starts_with("| row |")).take_while(|line| line.starts_with('|'));
    let row = |line: &'static str| {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        Some((cells[2].replace('`', ""), seconds(cells[3])?, seconds(cells[4])?))
    };
    let rows: Vec<_> = table.filter_map(row).collect();
    let height = 44 + rows.len() * ROW_HEIGHT;
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">"#
    );
    println!(r#"<rect width="100%" height="100%" fill="white"/>"#);
    println!(r#"<text x="10" y="22" font-weight="bold">CPU time of a cold build, as a share of stock's</text>"#);
    for (position, (label, stock, ours)) in rows.iter().enumerate() {
        let top = 38 + position * ROW_HEIGHT;
        println!(r#"<text x="10" y="{}">{label}</text>"#, top + 22);
        for (y, name, colour, share) in [(top, "stock", "#b0b0b0", 1.0), (top + 18, "ours", "#1f6fb2", ours / stock)] {
            let width = (BAR_WIDTH * share) as usize;
            println!(r#"<rect x="{LABEL_WIDTH}" y="{y}" width="{width}" height="16" fill="{colour}"/>"#);
            println!(r#"<text x="{}" y="{}">{name} {:.0}%</text>"#, LABEL_WIDTH + width + 6, y + 13, share * 100.0);
        }
    }
    println!("</svg>");
}
