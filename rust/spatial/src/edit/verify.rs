//! Walks a tree and checks everything that searches and edits rely on. Only tests call it.

use super::split::MIN_FILL;
use crate::index::Index;

impl Index {
    /// The first invariant that does not hold.
    pub fn fault(&self) -> Option<&'static str> {
        self.verify().err()
    }

    fn verify(&self) -> Result<(), &'static str> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let tree = &self.tree;
        let mut levels = tree.pages_by_level();
        levels.reverse();
        for (level, pages) in levels.iter().enumerate() {
            let lens = pages.iter().map(|&page| tree.level(level).page(page).len);
            // Packing leaves the remainder of each level in one page.
            require(lens.filter(|&len| len < MIN_FILL).count() <= 1, "pages are underfull")?;
            for &number in pages {
                let page = tree.level(level).page(number);
                let least = page.links().iter().map(|&link| tree.least_behind(level, link)).min();
                if level < tree.height {
                    require(least == Some(tree.level(level).least[number]), "a least id is wrong")?;
                } else {
                    require(level == 0 || page.len > 1, "the root has one child")?;
                }
                for (lane, &link) in page.links().iter().enumerate() {
                    if level > 0 {
                        let (below, child) = (tree.level(level - 1), link as usize);
                        require(below.parents[child] as usize == number, "a parent is wrong")?;
                        require(
                            page.entry(lane).eq(below.page(child).bounds()),
                            "a box is not tight",
                        )?;
                    } else if let Some(directory) = &self.directory {
                        let seat = directory.find(link, &tree.leaves);
                        require(seat == Some((number, lane)), "the directory misplaces an id")?;
                    }
                }
            }
        }
        let items: usize = levels[0].iter().map(|&leaf| tree.leaves.page(leaf).len).sum();
        require(items == tree.len, "the length is wrong")?;
        let listed = self.directory.as_ref().map_or(items, |directory| directory.len());
        require(listed == items, "the directory lists an id that is gone")?;
        let in_use = [&tree.leaves, &tree.branches].map(|pages| pages.count() - pages.free_count());
        require(in_use == [levels[0].len(), levels[1..].concat().len()], "a page is lost or shared")
    }
}
