//! Help with the arguments of a call.

use lsp_types as lsp;
use slang_compiler::editor::{Callable, OpenCall};

use crate::Answer;
use crate::hover::{doc_comment, markdown};
use crate::locations::Place;
use crate::workspace::Workspace;

impl Workspace {
    pub fn signature_help(
        &mut self,
        at: &lsp::TextDocumentPositionParams,
    ) -> Answer<Option<lsp::SignatureHelp>> {
        let cursor = self.cursor(at)?;
        let cut = Place { offset: cursor.word().end, ..cursor.place.clone() };
        let unsaved = cursor.edited(self, cut.offset..cut.offset, ";");
        Ok(self.programs_of(&cut.file).iter().find_map(|program| {
            program.ask(&unsaved, &cut, |analysis, offset| {
                let OpenCall { overloads, argument } =
                    analysis.open_call(offset).filter(|call| !call.overloads.is_empty())?;
                let active =
                    overloads.iter().position(|overload| overload.params.len() > argument).unwrap_or(0);
                let signature = |Callable { label, params, declaration }| {
                    let parameter =
                        |text: String| lsp::ParameterInformation { label: text.into(), documentation: None };
                    let comment = declaration.and_then(|name| doc_comment(analysis.sources, name));
                    lsp::SignatureInformation {
                        label,
                        documentation: comment.map(|text| markdown(text).into()),
                        parameters: Some(params.into_iter().map(parameter).collect()),
                        active_parameter: None,
                    }
                };
                Some(lsp::SignatureHelp {
                    signatures: overloads.into_iter().map(signature).collect(),
                    active_signature: Some(active as u32),
                    active_parameter: Some(lsp::ActiveParameter::Int(argument as u32)),
                })
            })
        }))
    }
}
