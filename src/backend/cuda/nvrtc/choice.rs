//! Decides which NVRTC suits a card and a driver. Nothing here loads a library.

use std::fmt;

use crate::backend::cuda::Version;

/// The oldest NVRTC that has every feature that this crate uses, `__grid_constant__` included.
pub const OLDEST: Version = Version(11, 7);

/// What one NVRTC says about itself.
pub struct Abilities {
    pub version: Version,
    /// The compute capabilities that it builds for, such as 90 for `sm_90`.
    pub architectures: Vec<usize>,
}

/// The card and the driver that are to run the compiled code.
#[derive(Clone, Copy)]
pub struct Needs {
    pub architecture: usize,
    /// `None` if no driver has to load the code.
    pub driver: Option<Version>,
}

/// What NVRTC is asked to write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Output {
    /// Machine code for the card's own architecture.
    Cubin(usize),
    /// PTX for an older architecture, which the driver translates for the card.
    Ptx(usize),
}

impl Output {
    /// PTX for the same architecture, which the compiler writes without running the assembler.
    pub fn as_ptx(self) -> Self {
        let (Self::Cubin(architecture) | Self::Ptx(architecture)) = self;
        Self::Ptx(architecture)
    }
}

/// Why an NVRTC does not meet the [`Needs`].
#[derive(Debug, PartialEq)]
pub enum Flaw {
    TooOld,
    NewerThanCard,
    NewerThanDriver,
    PtxNewerThanDriver,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooOld => "is too old",
            Self::NewerThanCard => "is too new for the card",
            Self::NewerThanDriver => "is too new for the driver",
            Self::PtxNewerThanDriver => {
                "does not know the card, and writes PTX that is too new for the driver"
            }
        })
    }
}

impl Needs {
    /// Picks the first of `candidates` that writes a cubin, or else the first that writes PTX.
    ///
    /// Each step of the iterator may load a library, so iteration stops at the first cubin.
    pub fn choose<T: AsRef<Abilities>>(
        self,
        candidates: impl IntoIterator<Item = T>,
    ) -> Option<(T, Output)> {
        let mut fallback = None;
        for candidate in candidates {
            match self.judge(candidate.as_ref()) {
                Ok(cubin @ Output::Cubin(_)) => return Some((candidate, cubin)),
                Ok(ptx) if fallback.is_none() => fallback = Some((candidate, ptx)),
                _ => {}
            }
        }
        fallback
    }

    /// What `nvrtc` should be asked to write, or why it cannot be used.
    ///
    /// A driver loads a cubin from any NVRTC up to its own major version, but PTX only from an
    /// NVRTC up to its own minor version.
    pub fn judge(self, nvrtc: &Abilities) -> Result<Output, Flaw> {
        if nvrtc.version < OLDEST {
            return Err(Flaw::TooOld);
        }
        let known = nvrtc.architectures.iter().copied();
        let usable = known.filter(|&known| known <= self.architecture);
        let nearest = usable.max().ok_or(Flaw::NewerThanCard)?;
        if !self.allows_major(nvrtc.version.0) {
            Err(Flaw::NewerThanDriver)
        } else if nearest == self.architecture {
            Ok(Output::Cubin(nearest))
        } else if self.driver.is_some_and(|driver| driver < nvrtc.version) {
            Err(Flaw::PtxNewerThanDriver)
        } else {
            Ok(Output::Ptx(nearest))
        }
    }

    /// Whether any NVRTC of this major version can suit. A file's name gives the major version, so
    /// a library can be ruled out without loading it.
    pub fn allows_major(self, major: i32) -> bool {
        major >= OLDEST.0 && self.driver.is_none_or(|driver| major <= driver.0)
    }

    /// Says what to install.
    pub fn remedy(self) -> String {
        // CUDA 12 dropped the cards before `sm_50`, and CUDA 13 those before `sm_75`.
        let newest_for_card = match self.architecture {
            ..35 => return "No such NVRTC builds for a card this old.".into(),
            35..50 => 11,
            50..75 => 12,
            _ => self.driver.map_or(13, |driver| driver.0),
        };
        let major = self
            .driver
            .map_or(newest_for_card, |driver| driver.0.min(newest_for_card));
        let package = match major {
            ..11 => return "Update the driver to one for CUDA 11 or later.".into(),
            11 | 12 => format!("nvidia-cuda-nvrtc-cu{major}"),
            _ => format!("\"nvidia-cuda-nvrtc=={major}.*\""),
        };
        format!(
            "Install the latest CUDA {major} toolkit, or NVRTC alone with `pip install {package}`."
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl AsRef<Self> for Abilities {
        fn as_ref(&self) -> &Self {
            self
        }
    }

    fn nvrtc(major: i32, minor: i32) -> Abilities {
        let architectures = match (major, minor) {
            (11, ..8) => vec![35, 50, 70, 75, 80, 86],
            (11, _) => vec![35, 50, 70, 75, 80, 86, 89, 90],
            (12, ..8) => vec![50, 70, 75, 80, 86, 89, 90],
            (12, _) => vec![50, 70, 75, 80, 86, 89, 90, 100, 120],
            _ => vec![75, 80, 86, 89, 90, 100, 120],
        };
        Abilities {
            version: Version(major, minor),
            architectures,
        }
    }

    fn needs(architecture: usize, major: i32, minor: i32) -> Needs {
        Needs {
            architecture,
            driver: Some(Version(major, minor)),
        }
    }

    fn chosen(needs: Needs, versions: &[(i32, i32)]) -> Option<(Version, Output)> {
        let candidates = versions.iter().map(|&(major, minor)| nvrtc(major, minor));
        needs
            .choose(candidates)
            .map(|(nvrtc, output)| (nvrtc.version, output))
    }

    #[test]
    fn a_cubin_may_be_newer_than_the_driver_only_in_its_minor_version() {
        assert_eq!(needs(90, 12, 0).judge(&nvrtc(12, 9)), Ok(Output::Cubin(90)));
        assert_eq!(needs(90, 13, 0).judge(&nvrtc(11, 8)), Ok(Output::Cubin(90)));
        assert_eq!(
            needs(90, 12, 9).judge(&nvrtc(13, 0)),
            Err(Flaw::NewerThanDriver)
        );
    }

    #[test]
    fn ptx_may_not_be_newer_than_the_driver_at_all() {
        assert_eq!(needs(121, 12, 9).judge(&nvrtc(12, 9)), Ok(Output::Ptx(120)));
        assert_eq!(
            needs(121, 12, 8).judge(&nvrtc(12, 9)),
            Err(Flaw::PtxNewerThanDriver)
        );
    }

    #[test]
    fn an_nvrtc_can_be_too_old_for_the_crate_or_too_new_for_the_card() {
        assert_eq!(needs(80, 13, 0).judge(&nvrtc(11, 6)), Err(Flaw::TooOld));
        assert_eq!(needs(80, 13, 0).judge(&nvrtc(11, 7)), Ok(Output::Cubin(80)));
        assert_eq!(
            needs(70, 13, 0).judge(&nvrtc(13, 0)),
            Err(Flaw::NewerThanCard)
        );
    }

    #[test]
    fn without_a_driver_only_the_card_counts() {
        assert_eq!(
            Needs {
                architecture: 90,
                driver: None
            }
            .judge(&nvrtc(13, 0)),
            Ok(Output::Cubin(90))
        );
        assert_eq!(
            Needs {
                architecture: 130,
                driver: None
            }
            .judge(&nvrtc(13, 0)),
            Ok(Output::Ptx(120))
        );
    }

    #[test]
    fn the_first_cubin_wins_and_then_the_first_ptx() {
        let installed = [(13, 0), (11, 7), (11, 8), (12, 9)];
        assert_eq!(
            chosen(needs(90, 13, 0), &installed),
            Some((Version(13, 0), Output::Cubin(90)))
        );
        assert_eq!(
            chosen(needs(70, 13, 0), &installed),
            Some((Version(11, 7), Output::Cubin(70)))
        );
        assert_eq!(
            chosen(needs(90, 12, 4), &installed),
            Some((Version(11, 8), Output::Cubin(90)))
        );
        assert_eq!(
            chosen(needs(121, 12, 9), &installed),
            Some((Version(11, 7), Output::Ptx(86)))
        );
        assert_eq!(chosen(needs(30, 11, 4), &installed), None);
    }

    #[test]
    fn no_candidate_is_loaded_after_the_winner() {
        let mut candidates = [nvrtc(13, 0), nvrtc(12, 4), nvrtc(12, 9)].into_iter();
        needs(90, 12, 4).choose(&mut candidates);
        assert_eq!(candidates.len(), 1);
    }

    #[test]
    fn the_remedy_suits_both_the_card_and_the_driver() {
        for (needs, words) in [
            (needs(90, 13, 0), "nvidia-cuda-nvrtc==13.*"),
            (needs(90, 14, 0), "nvidia-cuda-nvrtc==14.*"),
            (needs(90, 12, 4), "nvidia-cuda-nvrtc-cu12"),
            (needs(70, 13, 0), "nvidia-cuda-nvrtc-cu12"),
            (needs(70, 11, 4), "nvidia-cuda-nvrtc-cu11"),
            (needs(70, 10, 2), "Update the driver"),
            (needs(30, 11, 4), "a card this old"),
            (
                Needs {
                    architecture: 37,
                    driver: None,
                },
                "nvidia-cuda-nvrtc-cu11",
            ),
        ] {
            assert!(
                needs.remedy().contains(words),
                "{words}: {}",
                needs.remedy()
            );
        }
    }
}
