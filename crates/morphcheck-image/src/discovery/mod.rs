//! What `discover` knows of images.

mod causes;
mod forms;
mod results;
mod scan_order;

pub use causes::CAUSES;
pub use forms::FORMS;
pub use scan_order::SCAN_ORDER;
