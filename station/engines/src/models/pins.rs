//! Every file that can be downloaded, pinned to its exact content.

#[derive(Clone, Copy)]
pub struct Pin<'a> {
    /// The file's name in the models folder.
    pub name: &'a str,
    pub repository: Repository,
    pub path: &'a str,
    pub bytes: u64,
    /// Empty for a Piper voice that is pinned only by its revision and its size.
    pub sha256: &'static str,
}

#[derive(Clone, Copy)]
pub struct Repository {
    pub name: &'static str,
    pub revision: &'static str,
}

pub const SILERO: Pin = Pin {
    name: "silero_vad.onnx",
    repository: Repository {
        name: "onnx-community/silero-vad",
        revision: "e71cae966052b992a7eca6b17738916ce0eca4ec",
    },
    path: "onnx/model.onnx",
    bytes: 2_243_022,
    sha256: "a4a068cd6cf1ea8355b84327595838ca748ec29a25bc91fc82e6c299ccdc5808",
};

const MOONSHINE: Repository = Repository {
    name: "onnx-community/moonshine-base-ONNX",
    revision: "b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad",
};

pub const MOONSHINE_ENCODER: Pin = Pin {
    name: "moonshine-base-encoder.onnx",
    repository: MOONSHINE,
    path: "onnx/encoder_model_quantized.onnx",
    bytes: 20_513_063,
    sha256: "1dd9ab0a7f987113d30affcba5a068d11c8f90fa0223caa3e491ade431ad9751",
};

pub const MOONSHINE_DECODER: Pin = Pin {
    name: "moonshine-base-decoder.onnx",
    repository: MOONSHINE,
    path: "onnx/decoder_model_merged_quantized.onnx",
    bytes: 42_498_870,
    sha256: "cc9f3cd6698a369c6008b41aa60aa3fb3322e7f03c9bdf19d8e6b7200afca4f3",
};

pub const MOONSHINE_TOKENIZER: Pin = Pin {
    name: "moonshine-base-tokenizer.json",
    repository: MOONSHINE,
    path: "tokenizer.json",
    bytes: 3_761_754,
    sha256: "7b913404bdd039af4756783218af4440bc07fb7d6d8258d677e34f95b3ec416f",
};

pub const PIPER: Repository = Repository {
    name: "rhasspy/piper-voices",
    revision: "787e2bde51f316fdd6727dbe37b765f37c766413",
};

/// Lists every published voice, with its files' sizes.
pub const PIPER_INDEX: Pin = Pin {
    name: "piper-voices.json",
    repository: PIPER,
    path: "voices.json",
    bytes: 264_273,
    sha256: "d842a182959bdff6014a726b25e4b9dc882ed745ca5419b33bfb3b80007fcde4",
};

pub const LJSPEECH_MODEL: Pin = Pin {
    name: "en_US-ljspeech-medium.onnx",
    repository: PIPER,
    path: "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    bytes: 63_531_379,
    sha256: "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
};

pub const LJSPEECH_CONFIG: Pin = Pin {
    name: "en_US-ljspeech-medium.onnx.json",
    repository: PIPER,
    path: "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx.json",
    bytes: 4_972,
    sha256: "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
};

pub const JOHN_MODEL: Pin = Pin {
    name: "en_US-john-medium.onnx",
    repository: PIPER,
    path: "en/en_US/john/medium/en_US-john-medium.onnx",
    bytes: 63_531_379,
    sha256: "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
};

pub const JOHN_CONFIG: Pin = Pin {
    name: "en_US-john-medium.onnx.json",
    repository: PIPER,
    path: "en/en_US/john/medium/en_US-john-medium.onnx.json",
    bytes: 4_965,
    sha256: "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
};

const SMOL_135M: Repository = Repository {
    name: "HuggingFaceTB/SmolLM2-135M-Instruct",
    revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
};

pub const SMOL_135M_WEIGHTS: Pin = Pin {
    name: "SmolLM2-135M-Instruct.safetensors",
    repository: SMOL_135M,
    path: "model.safetensors",
    bytes: 269_060_552,
    sha256: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
};

pub const SMOL_135M_CONFIG: Pin = Pin {
    name: "SmolLM2-135M-Instruct-config.json",
    repository: SMOL_135M,
    path: "config.json",
    bytes: 861,
    sha256: "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
};

const SMOL_360M: Repository = Repository {
    name: "HuggingFaceTB/SmolLM2-360M-Instruct",
    revision: "a10cc1512eabd3dde888204e902eca88bddb4951",
};

pub const SMOL_360M_WEIGHTS: Pin = Pin {
    name: "SmolLM2-360M-Instruct.safetensors",
    repository: SMOL_360M,
    path: "model.safetensors",
    bytes: 723_674_912,
    sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
};

pub const SMOL_360M_CONFIG: Pin = Pin {
    name: "SmolLM2-360M-Instruct-config.json",
    repository: SMOL_360M,
    path: "config.json",
    bytes: 846,
    sha256: "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee",
};

const SMOL_1_7B: Repository = Repository {
    name: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    revision: "31b70e2e869a7173562077fd711b654946d38674",
};

pub const SMOL_1_7B_WEIGHTS: Pin = Pin {
    name: "SmolLM2-1.7B-Instruct.safetensors",
    repository: SMOL_1_7B,
    path: "model.safetensors",
    bytes: 3_422_777_952,
    sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
};

pub const SMOL_1_7B_CONFIG: Pin = Pin {
    name: "SmolLM2-1.7B-Instruct-config.json",
    repository: SMOL_1_7B,
    path: "config.json",
    bytes: 908,
    sha256: "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
};

/// All sizes have the same tokenizer.
pub const SMOL_TOKENIZER: Pin = Pin {
    name: "SmolLM2-tokenizer.json",
    repository: SMOL_360M,
    path: "tokenizer.json",
    bytes: 2_104_556,
    sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
};
