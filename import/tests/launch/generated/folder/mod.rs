// Written by devcopy-import. Do not edit.
/* To import again, run this command in the folder of this file:
devcopy-import ../../../sources/folder/make.cl ../../../sources/folder/use.cl -o ../folder
*/

/// The kernels of `make.cl`.
pub mod make;
/// The kernels of `use.cl`.
pub mod r#use;
